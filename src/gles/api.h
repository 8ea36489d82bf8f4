/* api.h: the EGL and OpenGL ES functions that treadle calls, found at run time. */
#ifndef TREADLE_GLES_API_H
#define TREADLE_GLES_API_H

#define EGL_EGL_PROTOTYPES 0
#define EGL_NO_X11
#define GL_GLES_PROTOTYPES 0
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl32.h>
/* This needs the one above. */
#include <GLES2/gl2ext.h>

/* X(name, the name in its type) */
/* clang-format off */
#define EGL_FUNCTIONS(X) \
    X(BindAPI, BINDAPI) X(ChooseConfig, CHOOSECONFIG) X(CreateContext, CREATECONTEXT) \
    X(DestroyContext, DESTROYCONTEXT) X(GetCurrentContext, GETCURRENTCONTEXT) X(GetCurrentDisplay, GETCURRENTDISPLAY) \
    X(GetCurrentSurface, GETCURRENTSURFACE) X(GetDisplay, GETDISPLAY) X(GetError, GETERROR) \
    X(GetProcAddress, GETPROCADDRESS) X(Initialize, INITIALIZE) X(MakeCurrent, MAKECURRENT) X(ReleaseThread, RELEASETHREAD) \
    X(QueryString, QUERYSTRING)

/* All of these are in version 3.1. */
#define GLES_FUNCTIONS(X) \
    X(ActiveTexture, ACTIVETEXTURE) X(AttachShader, ATTACHSHADER) X(BindBuffer, BINDBUFFER) \
    X(BindBufferBase, BINDBUFFERBASE) X(BindBufferRange, BINDBUFFERRANGE) X(BindFramebuffer, BINDFRAMEBUFFER) \
    X(BindImageTexture, BINDIMAGETEXTURE) X(BindRenderbuffer, BINDRENDERBUFFER) X(BindSampler, BINDSAMPLER) \
    X(BindTexture, BINDTEXTURE) X(BindVertexArray, BINDVERTEXARRAY) X(BlendEquationSeparate, BLENDEQUATIONSEPARATE) \
    X(BlendFuncSeparate, BLENDFUNCSEPARATE) X(BufferData, BUFFERDATA) X(BufferSubData, BUFFERSUBDATA) \
    X(CheckFramebufferStatus, CHECKFRAMEBUFFERSTATUS) X(ClearBufferfv, CLEARBUFFERFV) X(ClearBufferiv, CLEARBUFFERIV) \
    X(ClearBufferuiv, CLEARBUFFERUIV) X(ClientWaitSync, CLIENTWAITSYNC) X(ColorMask, COLORMASK) \
    X(CompileShader, COMPILESHADER) X(CopyBufferSubData, COPYBUFFERSUBDATA) X(CreateProgram, CREATEPROGRAM) \
    X(CreateShader, CREATESHADER) X(DeleteBuffers, DELETEBUFFERS) X(DeleteFramebuffers, DELETEFRAMEBUFFERS) \
    X(DeleteProgram, DELETEPROGRAM) X(DeleteQueries, DELETEQUERIES) X(DeleteRenderbuffers, DELETERENDERBUFFERS) \
    X(DeleteSamplers, DELETESAMPLERS) X(DeleteShader, DELETESHADER) X(DeleteSync, DELETESYNC) \
    X(DeleteTextures, DELETETEXTURES) X(DeleteVertexArrays, DELETEVERTEXARRAYS) X(DepthFunc, DEPTHFUNC) \
    X(DepthMask, DEPTHMASK) X(DepthRangef, DEPTHRANGEF) X(Disable, DISABLE) X(DispatchCompute, DISPATCHCOMPUTE) \
    X(DispatchComputeIndirect, DISPATCHCOMPUTEINDIRECT) X(DrawArraysIndirect, DRAWARRAYSINDIRECT) \
    X(DrawArraysInstanced, DRAWARRAYSINSTANCED) X(DrawElementsInstanced, DRAWELEMENTSINSTANCED) X(Enable, ENABLE) \
    X(FenceSync, FENCESYNC) X(FramebufferRenderbuffer, FRAMEBUFFERRENDERBUFFER) \
    X(FramebufferTexture2D, FRAMEBUFFERTEXTURE2D) X(FramebufferTextureLayer, FRAMEBUFFERTEXTURELAYER) \
    X(FrontFace, FRONTFACE) X(GenBuffers, GENBUFFERS) X(GenFramebuffers, GENFRAMEBUFFERS) X(GenQueries, GENQUERIES) \
    X(GenRenderbuffers, GENRENDERBUFFERS) X(GenSamplers, GENSAMPLERS) X(GenTextures, GENTEXTURES) \
    X(GenVertexArrays, GENVERTEXARRAYS) X(GetError, GETERROR) X(GetFloatv, GETFLOATV) \
    X(GetInteger64i_v, GETINTEGER64I_V) X(GetInteger64v, GETINTEGER64V) X(GetIntegeri_v, GETINTEGERI_V) \
    X(GetIntegerv, GETINTEGERV) X(GetProgramInfoLog, GETPROGRAMINFOLOG) \
    X(GetProgramInterfaceiv, GETPROGRAMINTERFACEIV) X(GetProgramResourceIndex, GETPROGRAMRESOURCEINDEX) \
    X(GetProgramResourceName, GETPROGRAMRESOURCENAME) X(GetProgramResourceiv, GETPROGRAMRESOURCEIV) \
    X(GetProgramiv, GETPROGRAMIV) X(GetQueryiv, GETQUERYIV) \
    X(GetShaderInfoLog, GETSHADERINFOLOG) X(GetShaderiv, GETSHADERIV) \
    X(GetString, GETSTRING) X(GetUniformLocation, GETUNIFORMLOCATION) X(GetUniformiv, GETUNIFORMIV) \
    X(LineWidth, LINEWIDTH) X(LinkProgram, LINKPROGRAM) X(MapBufferRange, MAPBUFFERRANGE) \
    X(MemoryBarrier, MEMORYBARRIER) X(PixelStorei, PIXELSTOREI) X(ProgramUniform1i, PROGRAMUNIFORM1I) \
    X(ProgramUniform4ui, PROGRAMUNIFORM4UI) X(ReadPixels, READPIXELS) X(RenderbufferStorage, RENDERBUFFERSTORAGE) \
    X(SamplerParameterf, SAMPLERPARAMETERF) X(SamplerParameterfv, SAMPLERPARAMETERFV) \
    X(SamplerParameteri, SAMPLERPARAMETERI) X(ShaderSource, SHADERSOURCE) X(TexParameteri, TEXPARAMETERI) \
    X(TexStorage2D, TEXSTORAGE2D) X(TexStorage3D, TEXSTORAGE3D) X(TexSubImage2D, TEXSUBIMAGE2D) \
    X(TexSubImage3D, TEXSUBIMAGE3D) X(UniformBlockBinding, UNIFORMBLOCKBINDING) X(UnmapBuffer, UNMAPBUFFER) \
    X(BindVertexBuffer, BINDVERTEXBUFFER) X(EnableVertexAttribArray, ENABLEVERTEXATTRIBARRAY) \
    X(VertexAttribFormat, VERTEXATTRIBFORMAT) X(VertexAttribIFormat, VERTEXATTRIBIFORMAT) \
    X(Flush, FLUSH) X(VertexBindingDivisor, VERTEXBINDINGDIVISOR) \
    X(UseProgram, USEPROGRAM) X(Viewport, VIEWPORT)
/* clang-format on */

typedef struct egl_api {
#define X(name, type) PFNEGL##type##PROC name;
    EGL_FUNCTIONS(X)
#undef X
} egl_api;

typedef struct gles_api {
#define X(name, type) PFNGL##type##PROC name;
    GLES_FUNCTIONS(X)
#undef X
    /* These are NULL where the driver does not offer them. */
    PFNGLBUFFERSTORAGEEXTPROC BufferStorage;
    PFNGLCOPYIMAGESUBDATAPROC CopyImageSubData;
    PFNGLGETQUERYOBJECTUI64VEXTPROC GetQueryObjectui64v;
    PFNGLQUERYCOUNTEREXTPROC QueryCounter;
    PFNGLTEXBUFFERRANGEPROC TexBufferRange;
    PFNGLTEXTUREVIEWEXTPROC TextureView;
} gles_api;

#endif
