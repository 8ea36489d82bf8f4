/* absent.c: the Direct3D 11 device, on systems that have none. */
#include "runtime/device.h"

static void open_device(treadle_device *device, const char *variant, treadle_error *error)
{
    (void)device;
    (void)variant;
    diagnostic_help(report_error(error, KIND_DEVICE, NULL, "Direct3D 11 exists only on Windows"),
                    "the devices 'cpu' and 'vulkan' give Direct3D's results for HLSL");
}

const device_functions d3d11_functions = {.open = open_device, .is_absent = true};
