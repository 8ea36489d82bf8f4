/* loop_watch.c: the host's side of rewrite/loops.c. The buffer holds the trips to make, and whether a shader could not.
 * Only software devices have one, so waiting for each kernel that loops costs little. */
#include "gpu/work.h"

#include <string.h>

static const uint32_t untouched[2] = {2, 0};

static const treadle_resource_info report_resource = {
    .name = "the report of long loops", .kind = TREADLE_RESOURCE_RAW_BUFFER, .writable = true};
static const program_binding report_binding = {.resource = &report_resource, .is_storage = true, .is_written = true};

void gpu_loop_watch_open(treadle_device *device, gpu_traits *traits, treadle_error *error)
{
    if (failed(error) || !strstr(device->info.description, "llvmpipe"))
        return;
    traits->loop_report = gpu_scratch_create(device, sizeof untouched, error);
    if (!failed(error))
        device->functions->buffer_write(traits->loop_report, 0, untouched, sizeof untouched, error);
}

void gpu_loop_watch_add(gpu_work *work, const gpu_traits *traits)
{
    work->watches_loops = true;
    work->loop_report = (device_binding){.buffer = traits->loop_report, .size_bytes = sizeof untouched};
    work->slots[work->slot_count++] =
        (gpu_slot){SLOT_STORAGE_BUFFER, &report_binding, .bound = &work->loop_report, .asked = &work->loop_report};
}

void gpu_loop_watch_check(const gpu_work *work, treadle_error *error)
{
    treadle_device *device = work->device;
    uint32_t words[2] = {0};
    if (work->watches_loops && !failed(error))
        device->functions->buffer_read(work->loop_report.buffer, 0, words, sizeof words, error);
    if (!words[1])
        return;
    device->functions->buffer_write(work->loop_report.buffer, 0, untouched, sizeof untouched, error);
    const treadle_kernel_info *first = &work->stages[0].kernel->info;
    diagnostic *subject = report_error(error, KIND_DEVICE, &first->location,
                                       "%s ended the loops of '%s'%s early: it allows 65,535 trips in all",
                                       device->info.description, first->name, work->draw ? " or its pixel shader" : "");
    diagnostic_help(subject, "the results are wrong; use the cpu device or a GPU, which have no such limit");
}
