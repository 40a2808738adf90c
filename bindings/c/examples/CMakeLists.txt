cmake_minimum_required(VERSION 3.18)
project(wavepick_examples C)
set(CMAKE_C_STANDARD 99)

find_package(wavepick 0.1 REQUIRED)

find_package(Vulkan)
if(Vulkan_FOUND)
  add_executable(on_vulkan on_vulkan.c)
  target_link_libraries(on_vulkan wavepick::wavepick Vulkan::Vulkan)
endif()

# It has no kernel of its own, so it needs only HIP's runtime.
find_library(HIP_RUNTIME amdhip64 PATHS /opt/rocm/lib)
find_path(HIP_HEADERS hip/hip_runtime_api.h PATHS /opt/rocm/include)
if(HIP_RUNTIME AND HIP_HEADERS)
  add_executable(on_hip on_hip.c)
  target_compile_definitions(on_hip PRIVATE __HIP_PLATFORM_AMD__)
  target_include_directories(on_hip SYSTEM PRIVATE ${HIP_HEADERS})
  target_link_libraries(on_hip wavepick::static ${HIP_RUNTIME})
endif()
