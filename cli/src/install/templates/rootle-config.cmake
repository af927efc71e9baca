# find_package(Rootle) gives:
#
#   Rootle::rootle  the static runtime and the header, for programs
#   Rootle::shared  the shared runtime and the header, for shared libraries
#   Rootle::jit     the JIT and its header. Link one of the two runtimes as well
#   Rootle::cli     the `rootle` command
#
#   rootle_target_sources(TARGET FILE... [OPTIONS FLAG...])
#     Compiles .ll, .bc, .c and .cpp files as managed code, with the target's include folders and
#     definitions. Adds them to the target, and links the runtime that suits it.

if(CMAKE_VERSION VERSION_LESS 3.20)
  set(${CMAKE_FIND_PACKAGE_NAME}_FOUND FALSE)
  set(${CMAKE_FIND_PACKAGE_NAME}_NOT_FOUND_MESSAGE "Rootle needs CMake 3.20 or newer")
  return()
endif()
if(TARGET Rootle::rootle)
  return()
endif()
cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

get_filename_component(_rootle_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_rootle_prefix "${_rootle_prefix}/../../.." ABSOLUTE)
separate_arguments(_rootle_flags UNIX_COMMAND "@STATIC_FLAGS@")

add_executable(Rootle::cli IMPORTED)
set_target_properties(Rootle::cli PROPERTIES IMPORTED_LOCATION "${_rootle_prefix}/bin/rootle")

add_library(Rootle::rootle STATIC IMPORTED)
set_target_properties(Rootle::rootle PROPERTIES
  IMPORTED_LOCATION "${_rootle_prefix}/lib/librootle.a"
  INTERFACE_INCLUDE_DIRECTORIES "${_rootle_prefix}/include"
  INTERFACE_LINK_LIBRARIES "${_rootle_flags}")

add_library(Rootle::shared SHARED IMPORTED)
set_target_properties(Rootle::shared PROPERTIES
  IMPORTED_LOCATION "${_rootle_prefix}/lib/@SONAME@"
  IMPORTED_SONAME "@SONAME@"
  INTERFACE_INCLUDE_DIRECTORIES "${_rootle_prefix}/include")

add_library(Rootle::jit SHARED IMPORTED)
set_target_properties(Rootle::jit PROPERTIES
  IMPORTED_LOCATION "${_rootle_prefix}/lib/@JIT_SONAME@"
  IMPORTED_SONAME "@JIT_SONAME@"
  INTERFACE_INCLUDE_DIRECTORIES "${_rootle_prefix}/include"
  INTERFACE_LINK_OPTIONS "LINKER:--export-dynamic")

unset(_rootle_prefix)
unset(_rootle_flags)

function(rootle_target_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" OPTIONS)
  set(folders "$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>")
  set(definitions "$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>")
  set(output_folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.rootle")

  foreach(file IN LISTS given_UNPARSED_ARGUMENTS)
    get_filename_component(source "${file}" ABSOLUTE)
    get_filename_component(name "${source}" NAME)
    # Files in different folders may share a name.
    string(MD5 hash "${source}")
    string(SUBSTRING "${hash}" 0 8 hash)
    set(object "${output_folder}/${name}.${hash}.o")

    set(header_flags)
    set(header_list)
    if(NOT name MATCHES "\\.(ll|bc)$")
      set(header_flags -MD -MF "${object}.d" -MQ "${object}")
      set(header_list DEPFILE "${object}.d")
    endif()
    add_custom_command(
      OUTPUT "${object}"
      COMMAND "${CMAKE_COMMAND}" -E make_directory "${output_folder}"
      COMMAND Rootle::cli cc -c -fPIC "${source}" -o "${object}" ${header_flags}
        "$<$<CONFIG:Debug>:-O0>" "$<$<CONFIG:Debug,RelWithDebInfo>:-g>"
        "$<$<BOOL:${folders}>:-I$<JOIN:${folders},;-I>>"
        "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},;-D>>"
        ${given_OPTIONS}
      DEPENDS "${source}" Rootle::cli
      ${header_list}
      COMMENT "Building managed object ${name}"
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${target} PRIVATE "${object}")
    if(name MATCHES "\\.(cc|cpp|cxx)$")
      set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES stdc++)
    endif()
  endforeach()

  # Objects alone do not tell CMake which compiler links them.
  if(CMAKE_CXX_COMPILER_LOADED)
    set_property(TARGET ${target} PROPERTY LINKER_LANGUAGE CXX)
  else()
    set_property(TARGET ${target} PROPERTY LINKER_LANGUAGE C)
  endif()

  # Properties, unlike target_link_libraries, leave the caller free to use either of its signatures.
  get_target_property(type ${target} TYPE)
  if(type MATCHES "^(SHARED|MODULE)_LIBRARY$")
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Rootle::shared)
    target_link_options(${target} PRIVATE "LINKER:-Bsymbolic-functions,-z,now")
  else()
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Rootle::rootle)
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES Rootle::rootle)
  endif()
endfunction()

cmake_policy(POP)
