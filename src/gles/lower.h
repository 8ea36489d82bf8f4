/* lower.h: rewriting what SPIR-V has and GLSL ES lacks, ahead of the rewriting that every GPU needs. */
#ifndef TREADLE_GLES_LOWER_H
#define TREADLE_GLES_LOWER_H

#include "gpu/rewrite/editor.h"

bool gles_lower_image(editor *edit, const spirv_instruction *instruction);
bool gles_lower_code(editor *edit, const spirv_instruction *instruction);

#endif
