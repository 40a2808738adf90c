set(LLAMA_SOURCE "" CACHE PATH "A source tree of llama.cpp, against whose headers to compile too")

add_library(support STATIC engine.cpp)
target_link_libraries(support PUBLIC wavepick::llama)

add_executable(timing timing.cpp)
target_link_libraries(timing PRIVATE support)

set(cases candidates.cpp extras.cpp hook.cpp kept.cpp settings.cpp)
add_executable(tests main.cpp disguise.cpp ${cases})
target_link_libraries(tests PRIVATE support wavepick::wavepick ${CMAKE_DL_LIBS})
foreach(call ggml_backend_buft_name ggml_backend_buft_is_host ggml_backend_buft_alloc_buffer
    ggml_backend_buffer_is_host ggml_backend_buffer_free wavepick_slots_write wavepick_record_hip)
  target_link_options(tests PRIVATE "LINKER:--wrap=${call}")
endforeach()

# Its library is not built. Reading common_params_sampling needs none, so that much runs.
add_executable(params params.cpp)
target_include_directories(params PRIVATE ../include)
if(LLAMA_SOURCE)
  set(headers "${LLAMA_SOURCE}/include" "${LLAMA_SOURCE}/ggml/include" "${LLAMA_SOURCE}/common")
  target_include_directories(params SYSTEM PRIVATE ${headers})

  get_target_property(sources wavepick_llama SOURCES)
  list(TRANSFORM sources PREPEND ../)
  add_library(against_source OBJECT ${sources} engine.cpp)
  target_include_directories(against_source PRIVATE ../include)
  target_include_directories(against_source SYSTEM PRIVATE ${headers})
  target_link_libraries(against_source PRIVATE wavepick::wavepick)
  target_compile_features(against_source PRIVATE cxx_std_17)
else()
  target_include_directories(params PRIVATE stand_in)
  target_link_libraries(params PRIVATE llama)
endif()
target_compile_features(params PRIVATE cxx_std_17)
