/* portability.c: what FXC refuses is an error where nothing else can compile the shader, and otherwise a warning. */
#include "runtime/portability.h"

#include "runtime/runtime.h"

void portability_report(const treadle_device *device, const program *compiled, treadle_error *error)
{
    bool is_effect = compiled->desc.language == TREADLE_LANGUAGE_EFFECTS;
    bool needs_fxc = is_effect || device->desc.profile == TREADLE_PROFILE_D3D11;
    for (uint32_t i = 0; i < compiled->remarks.count; i++) {
        const program_remark *remark = &compiled->remarks.items[i];
        if (finding_is_allowed(device, KIND_PORTABILITY, &remark->location, NULL, NULL))
            continue;
        if (needs_fxc && remark->concern != CONCERN_COMPILERS_DIFFER)
            diagnostic_note(report_error(error, KIND_PORTABILITY, &remark->location, "%s", remark->message), NULL,
                            "only FXC compiles %s", is_effect ? "Effects files" : "for Direct3D 11");
        else if (remark->concern != CONCERN_NEWER_MODEL)
            report_warning(error, KIND_PORTABILITY, &remark->location, "%s", remark->message);
    }
}
