/* glslang.cpp: parses, links and translates one compute shader with glslang's C++ interface. */
#include "glsl/glslang.h"

#include <cstdlib>
#include <cstring>
#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

namespace
{

class includer : public glslang::TShader::Includer
{
  public:
    explicit includer(const glslang_request &asked) : request(asked)
    {
    }

    IncludeResult *includeSystem(const char *name, const char *, size_t depth) override
    {
        return find(name, true, depth);
    }

    IncludeResult *includeLocal(const char *name, const char *, size_t depth) override
    {
        return find(name, false, depth);
    }

    void releaseInclude(IncludeResult *result) override
    {
        delete result;
    }

  private:
    IncludeResult *find(const char *name, bool is_angled, size_t depth) const
    {
        glslang_file file;
        if (!request.include(request.context, name, is_angled, depth, &file))
            return nullptr;
        return new IncludeResult(file.path, file.text, file.size_bytes, nullptr);
    }

    const glslang_request &request;
};

void configure(glslang::TShader &shader, const glslang_request &request)
{
    glslang::EShClient client = request.is_for_opengl ? glslang::EShClientOpenGL : glslang::EShClientVulkan;
    shader.setEnvInput(glslang::EShSourceGlsl, EShLangCompute, client, 100);
    const auto vulkan = request.is_for_vulkan_1_2 ? glslang::EShTargetVulkan_1_2 : glslang::EShTargetVulkan_1_1;
    shader.setEnvClient(client, request.is_for_opengl ? glslang::EShTargetOpenGL_450 : vulkan);
    shader.setEnvTarget(glslang::EShTargetSpv,
                        request.is_for_vulkan_1_2 ? glslang::EShTargetSpv_1_5 : glslang::EShTargetSpv_1_3);
    if (!request.is_for_opengl)
        shader.setEnvInputVulkanRulesRelaxed();
    shader.setGlobalUniformBlockName(GLSL_GLOBALS_NAME);
    shader.setAtomicCounterBlockName(GLSL_COUNTER_BLOCK_NAME);
    shader.setAutoMapBindings(true); /* only lets a binding be left out: nothing maps them */
    shader.setAutoMapLocations(true);
    shader.setOverrideVersion(request.version);
    shader.setPreamble(request.preamble);
}

std::string compile(const glslang_request &request, std::vector<uint32_t> &words)
{
    const int default_version = 450;
    /* No cascading errors: glslang can crash on what an earlier error has left half built. */
    const auto messages =
        EShMessages(EShMsgSpvRules | EShMsgEnhanced | (request.is_for_opengl ? EShMsgDefault : EShMsgVulkanRules));
    TBuiltInResource limits = *GetDefaultResources(); /* a device's own limits are checked later */
    limits.maxAtomicCounterBindings = limits.maxImageUnits = 64;

    const int size = static_cast<int>(request.shader.size_bytes);
    glslang::TShader shader(EShLangCompute);
    shader.setStringsWithLengthsAndNames(&request.shader.text, &size, &request.shader.path, 1);
    configure(shader, request);
    includer files(request);
    if (!shader.parse(&limits, default_version, false, messages, files))
        return shader.getInfoLog();

    glslang::TProgram linked;
    linked.addShader(&shader);
    spv::SpvBuildLogger logger;
    if (linked.link(request.keeps_uncalled ? EShMessages(messages | EShMsgKeepUncalled) : messages)) {
        glslang::SpvOptions options;
        options.generateDebugInfo = true;
        glslang::GlslangToSpv(*linked.getIntermediate(EShLangCompute), words, &logger, &options);
    }
    return std::string(shader.getInfoLog()) + linked.getInfoLog() + logger.getAllMessages();
}

void *duplicate(const void *data, size_t size_bytes)
{
    void *copy = size_bytes ? std::malloc(size_bytes) : nullptr;
    return copy ? std::memcpy(copy, data, size_bytes) : nullptr;
}

} // namespace

glslang_result glslang_run(const glslang_request *request)
try {
    /* Once, and never undone, since its tables of built-in functions take most of a first compilation's time. */
    static const bool is_ready = glslang::InitializeProcess();
    if (!is_ready)
        return {};
    std::vector<uint32_t> words;
    std::string log = compile(*request, words);
    return {static_cast<uint32_t *>(duplicate(words.data(), words.size() * sizeof(uint32_t))), words.size(),
            static_cast<char *>(duplicate(log.c_str(), log.size() + 1))};
} catch (const std::exception &) {
    return {};
}
