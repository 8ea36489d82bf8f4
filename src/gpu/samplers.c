/* samplers.c: sampler state as a GPU's API is given it. */
#include "gpu/work.h"

#include <string.h>

#include "gpu/formats.h"

treadle_sampler gpu_sampler_for(const treadle_sampler *asked, treadle_format format, const gpu_traits *traits)
{
    treadle_sampler state = *asked;
    state.compare = TREADLE_COMPARE_NEVER;
    if (format && !traits->can_filter[gpu_stored_format(format)])
        state.min_filter = state.mag_filter = state.mip_filter = TREADLE_FILTER_POINT;
    return state;
}

bool gpu_sampler_uses(const treadle_sampler *state, treadle_address mode)
{
    return state->address[0] == mode || state->address[1] == mode || state->address[2] == mode;
}

bool gpu_samplers_equal(const treadle_sampler *a, const treadle_sampler *b)
{
    return !memcmp(a, b, offsetof(treadle_sampler, reserved));
}
