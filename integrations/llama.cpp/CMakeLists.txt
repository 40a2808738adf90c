# Gives wavepick::llama. It uses your project's `llama` target, or else an installed llama.cpp.
cmake_minimum_required(VERSION 3.21)
project(wavepick_llama LANGUAGES CXX)

find_package(wavepick REQUIRED)
if(NOT TARGET llama)
  # llama.cpp's own package would also ask for the development files of each of its backends.
  find_path(LLAMA_INCLUDE llama.h REQUIRED)
  find_library(LLAMA_LIBRARY llama REQUIRED)
  find_library(GGML_BASE_LIBRARY ggml-base REQUIRED)
  get_filename_component(folder "${LLAMA_LIBRARY}" DIRECTORY)
  add_library(llama INTERFACE IMPORTED)
  target_include_directories(llama INTERFACE "${LLAMA_INCLUDE}")
  # It may have been built for a newer C++ runtime, which then lies beside it.
  target_link_directories(llama INTERFACE "${folder}")
  target_link_libraries(llama INTERFACE "${LLAMA_LIBRARY}" "${GGML_BASE_LIBRARY}")
endif()

add_library(wavepick_llama STATIC
  src/breakers.cpp src/chain.cpp src/hip_slot.cpp src/hook.cpp src/request.cpp src/sampler.cpp
  src/settings.cpp)
add_library(wavepick::llama ALIAS wavepick_llama)
set_target_properties(wavepick_llama PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_features(wavepick_llama PUBLIC cxx_std_17)
target_include_directories(wavepick_llama PUBLIC include)
target_link_libraries(wavepick_llama PUBLIC llama PRIVATE wavepick::wavepick)

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(tests)
endif()
