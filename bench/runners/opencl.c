/* opencl.c: runs an OpenCL C twin on the first CPU device, with fast maths. Samplers are part of a twin's source. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

#include "peer.h"

#define CHECK(call) ((call) == CL_SUCCESS ? (void)0 : fail(#call))

struct peer {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_kernel kernel;
    cl_mem memories[MOST_RESOURCES];
    size_t global_size[3], local_size[3];
};

static void open_device(peer *self)
{
    cl_platform_id platforms[8];
    cl_uint count;
    CHECK(clGetPlatformIDs(8, platforms, &count));
    for (cl_uint i = 0; i < count && i < 8 && !self->device; i++)
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &self->device, NULL);
    self->context = clCreateContext(NULL, 1, &self->device, NULL, NULL, NULL);
    self->queue = clCreateCommandQueue(self->context, self->device, 0, NULL);
    if (!self->queue)
        fail("no OpenCL CPU device");
}

static void build_kernel(peer *self, const task *work)
{
    const char *source = work->code;
    char options[256];
    snprintf(options, sizeof options, "-DK_%s -cl-fast-relaxed-math", work->name);
    cl_program program = clCreateProgramWithSource(self->context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 1, &self->device, options, NULL, NULL));
    self->kernel = clCreateKernel(program, work->name, NULL);
    CHECK(clGetKernelWorkGroupInfo(self->kernel, self->device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                   sizeof self->local_size, self->local_size, NULL));
    for (int axis = 0; axis < 3; axis++)
        self->global_size[axis] = self->local_size[axis] * work->groups[axis];
}

static cl_mem create_memory(const peer *self, const resource *from)
{
    static const cl_image_format formats[] = {
        [TEXEL_R32F] = {CL_R, CL_FLOAT},
        [TEXEL_R32UI] = {CL_R, CL_UNSIGNED_INT32},
        [TEXEL_RGBA32F] = {CL_RGBA, CL_FLOAT},
        [TEXEL_RGBA8] = {CL_RGBA, CL_UNORM_INT8},
    };
    if (from->kind == RESOURCE_BUFFER)
        return clCreateBuffer(self->context, CL_MEM_COPY_HOST_PTR, from->size_bytes, from->data, NULL);
    cl_image_desc desc = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = from->width, .image_height = from->height};
    return clCreateImage(self->context, CL_MEM_COPY_HOST_PTR, &formats[from->format], &desc, from->data, NULL);
}

peer *peer_prepare(const task *work)
{
    peer *self = allocate(sizeof *self);
    open_device(self);
    build_kernel(self, work);
    for (cl_uint i = 0, argument = 0; i < work->resource_count; i++) {
        if (work->resources[i].kind == RESOURCE_SAMPLER)
            continue;
        self->memories[i] = create_memory(self, &work->resources[i]);
        CHECK(clSetKernelArg(self->kernel, argument++, sizeof(cl_mem), &self->memories[i]));
    }
    return self;
}

void peer_dispatch(peer *self)
{
    CHECK(
        clEnqueueNDRangeKernel(self->queue, self->kernel, 3, NULL, self->global_size, self->local_size, 0, NULL, NULL));
    CHECK(clFinish(self->queue));
}

void peer_read(peer *self, const task *work, uint32_t index)
{
    const resource *to = &work->resources[index];
    const size_t origin[3] = {0}, extent[3] = {to->width, to->height, 1};
    if (to->kind == RESOURCE_BUFFER)
        CHECK(clEnqueueReadBuffer(self->queue, self->memories[index], CL_TRUE, 0, to->size_bytes, to->data, 0, NULL,
                                  NULL));
    else
        CHECK(clEnqueueReadImage(self->queue, self->memories[index], CL_TRUE, origin, extent, 0, 0, to->data, 0, NULL,
                                 NULL));
}
