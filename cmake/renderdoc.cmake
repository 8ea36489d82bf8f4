# The RenderDoc extension, which `treadle import` looks for beside the command and then in the private folder.
file(GLOB extension_files CONFIGURE_DEPENDS editors/renderdoc/treadle_import/*.py editors/renderdoc/treadle_import/*.json)
foreach(file ${extension_files})
    cmake_path(GET file FILENAME name)
    configure_file(${file} renderdoc/treadle_import/${name} COPYONLY)
endforeach()
if(TREADLE_INSTALL)
    install(FILES ${extension_files} DESTINATION ${treadle_private_folder}/renderdoc/treadle_import)
endif()
