# Debian's packages; scripts/setup installs them.

set(Boost_USE_STATIC_LIBS ${STOCKADE_STATIC})
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS json url)
set(OPENSSL_USE_STATIC_LIBS ${STOCKADE_STATIC})
find_package(OpenSSL 3 REQUIRED)
set(ZLIB_USE_STATIC_LIBS ${STOCKADE_STATIC})
find_package(ZLIB REQUIRED)
find_package(fmt REQUIRED)
find_package(tl-expected REQUIRED)

# Debian has no static toml++, so only its headers are used.
find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
find_path(UTFCPP_INCLUDE_DIR utf8/checked.h PATH_SUFFIXES utf8cpp REQUIRED)

if(STOCKADE_STATIC)
  find_library(SECCOMP_LIBRARY libseccomp.a REQUIRED)
  find_library(YAML_LIBRARY libyaml-cpp.a REQUIRED)
  find_library(PCRE2_LIBRARY libpcre2-8.a REQUIRED)
  find_library(ARCHIVE_LIBRARY libarchive.a REQUIRED)
else()
  find_library(SECCOMP_LIBRARY seccomp REQUIRED)
  find_library(YAML_LIBRARY yaml-cpp REQUIRED)
  find_library(PCRE2_LIBRARY pcre2-8 REQUIRED)
  find_library(ARCHIVE_LIBRARY archive REQUIRED)
endif()
