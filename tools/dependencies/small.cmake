# The small libraries, which every distribution has, for the packages that carry their own.

# These APIs are opened at run time, and their headers are the same for every system.
install(DIRECTORY ${SOURCES}/headers/ DESTINATION include COMPONENT wanted)

library(cjson cjson cJSON.c)
target_compile_definitions(cjson PRIVATE CJSON_HIDE_SYMBOLS ENABLE_LOCALES)
keep(include/cjson cjson cJSON.h)
keep(licences/cjson cjson LICENSE)

library(xxhash xxhash xxhash.c)
keep(include xxhash xxhash.h)
keep(licences/xxhash xxhash LICENSE)

library(yaml libyaml src/*.c)
target_include_directories(yaml PRIVATE ${SOURCES}/libyaml/include)
target_compile_definitions(yaml PRIVATE YAML_DECLARE_STATIC YAML_VERSION_MAJOR=0 YAML_VERSION_MINOR=2
                                        YAML_VERSION_PATCH=5 YAML_VERSION_STRING="0.2.5")
keep(include libyaml include/yaml.h)
keep(licences/libyaml libyaml License)

library(csv libcsv libcsv.c)
target_include_directories(csv PRIVATE ${SOURCES}/libcsv)
keep(include libcsv csv.h)
keep(licences/libcsv libcsv COPYING.LESSER)

library(z zlib adler32.c compress.c crc32.c deflate.c inffast.c inflate.c inftrees.c trees.c uncompr.c zutil.c)
target_compile_definitions(z PRIVATE compress=z_compress) # the code generator has a function of that name
keep(include zlib zlib.h zconf.h)
keep(licences/zlib zlib LICENSE)

configure_file(${SOURCES}/libpng1.6/scripts/pnglibconf.h.prebuilt png/pnglibconf.h COPYONLY)
library(png libpng1.6 png.c png[egmprsw]*.c pngtrans.c)
target_include_directories(png PRIVATE ${PROJECT_BINARY_DIR}/png ${SOURCES}/zlib)
target_compile_definitions(png PRIVATE PNG_ARM_NEON_OPT=0)
keep(include libpng1.6 png.h pngconf.h)
install(FILES ${PROJECT_BINARY_DIR}/png/pnglibconf.h DESTINATION include COMPONENT wanted)
keep(licences/libpng libpng1.6 LICENSE)

file(CONFIGURE OUTPUT stb.c CONTENT "#include <stb_image.h>\n#include <stb_image_write.h>\n")
add_library(stb STATIC ${PROJECT_BINARY_DIR}/stb.c)
target_include_directories(stb PRIVATE ${SOURCES}/libstb)
target_compile_definitions(stb PRIVATE STB_IMAGE_IMPLEMENTATION STB_IMAGE_WRITE_IMPLEMENTATION STBI_ONLY_JPEG
                                       STBI_ONLY_HDR)
want(stb)
keep(include/stb libstb stb_image.h stb_image_write.h)
keep(licences/stb libstb LICENSE)

library(zstd libzstd lib/common/*.c lib/decompress/*.c)
target_compile_definitions(zstd PRIVATE ZSTD_DISABLE_ASM ZSTDLIB_VISIBLE= ZSTDERRORLIB_VISIBLE=)
keep(include libzstd lib/zstd.h lib/zstd_errors.h)
keep(licences/zstd libzstd LICENSE)

library(tinyexr tinyexr tinyexr.cc)
target_include_directories(tinyexr PRIVATE ${SOURCES}/zlib)
target_compile_options(tinyexr PRIVATE -DTINYEXR_USE_MINIZ=0 -Dcompress=z_compress -include zlib.h)
keep(include tinyexr tinyexr.h)
file(READ ${SOURCES}/tinyexr/tinyexr.h header LIMIT 8192) # its two licences open the header
string(REGEX MATCH "Copyright.*End of OpenEXR license" licences "${header}")
file(WRITE ${PROJECT_BINARY_DIR}/tinyexr/LICENSE "${licences}\n")
install(FILES ${PROJECT_BINARY_DIR}/tinyexr/LICENSE DESTINATION licences/tinyexr COMPONENT wanted)

library(squish libsquish *.cpp)
target_include_directories(squish PRIVATE ${SOURCES}/libsquish)
keep(include libsquish squish.h)
keep(licences/libsquish libsquish LICENSE.txt)

library(cgif cgif src/*.c)
target_include_directories(cgif PRIVATE ${SOURCES}/cgif/inc)
keep(include cgif inc/cgif.h)
keep(licences/cgif cgif LICENSE)

# What the compiler links in unasked.
install(FILES /usr/share/doc/libgcc-s1/copyright DESTINATION licences/gcc COMPONENT wanted OPTIONAL)
if(WIN32)
    install(FILES /usr/share/doc/mingw-w64-common/copyright DESTINATION licences/mingw-w64 COMPONENT wanted)
endif()

# For the tests, so no package holds it.
library(cmocka cmocka src/cmocka.c)
target_include_directories(cmocka PRIVATE ${SOURCES}/cmocka/include)
target_compile_definitions(cmocka PRIVATE CMOCKA_STATIC HAVE_SIGNAL_H HAVE_INTTYPES_H HAVE_STRINGS_H HAVE_UNISTD_H
                                          HAVE_STRUCT_TIMESPEC HAVE_SNPRINTF HAVE_VSNPRINTF)
keep(include cmocka include/cmocka.h)
