/* portability.c: what FXC refuses is an error where nothing else can compile the shader, and otherwise a warning. */

#include "runtime/runtime.h"

/* The checker goes on, since it has more to say. */
static void report_refusals(treadle_device *device, const program *compiled, const char *reason, treadle_error *error)
{
    for (uint32_t i = 0; i < compiled->remarks.count; i++) {
        const program_remark *remark = &compiled->remarks.items[i];
        const treadle_location *where = &remark->location;
        if (remark->concern == CONCERN_COMPILERS_DIFFER ||
            finding_is_allowed(device, KIND_PORTABILITY, where, NULL, NULL))
            continue;
        diagnostic *subject = device->desc.check ? finding_or_warning(device, TREADLE_SEVERITY_ERROR, KIND_PORTABILITY,
                                                                      where, NULL, error, "%s", remark->message)
                                                 : report_error(error, KIND_PORTABILITY, where, "%s", remark->message);
        diagnostic_note(subject, NULL, "%s", reason);
    }
}

void portability_report(treadle_device *device, const program *compiled, treadle_error *error)
{
    bool is_effect = compiled->desc.language == TREADLE_LANGUAGE_EFFECTS;
    bool needs_fxc = is_effect || device->desc.profile == TREADLE_PROFILE_D3D11;
    for (uint32_t i = 0; i < compiled->remarks.count; i++) {
        const program_remark *remark = &compiled->remarks.items[i];
        bool warns = remark->concern == CONCERN_COMPILERS_DIFFER ||
                     (!needs_fxc && (remark->concern == CONCERN_FXC_REFUSES ||
                                     (remark->concern == CONCERN_FXC_SEES_FAULT && !device->desc.check)));
        if (warns && !finding_is_allowed(device, KIND_PORTABILITY, &remark->location, NULL, NULL))
            report_warning(error, KIND_PORTABILITY, &remark->location, "%s", remark->message);
    }
    if (is_effect)
        report_refusals(device, compiled, "only FXC compiles Effects files", error);
}

void portability_report_for_profile(treadle_device *device, const program *compiled, treadle_error *error)
{
    if (device->desc.profile == TREADLE_PROFILE_D3D11 && compiled->desc.language != TREADLE_LANGUAGE_EFFECTS)
        report_refusals(device, compiled, "only FXC compiles for Direct3D 11", error);
}
