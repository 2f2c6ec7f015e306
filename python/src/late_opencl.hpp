// Sends OpenCL's functions to a loader that is opened at first use, so that the package imports without one.
#pragma once

#include <fusefit/backend/cuda/shared_library.hpp>
#include <fusefit/error.hpp>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_ext.h>
#include <CL/opencl.h>

#include <algorithm>
#include <array>
#include <cstddef>

namespace fusefit::python {

template <std::size_t Size>
struct symbol {
  std::array<char, Size> name{};
  constexpr explicit symbol(const char (&text)[Size]) { std::ranges::copy(text, name.begin()); }
};

template <symbol Symbol, class Signature>
struct late;

template <symbol Symbol, class Result, class... Arguments>
struct late<Symbol, Result(Arguments...)> {
  static Result call(Arguments... arguments) {
    static Result (*const function)(Arguments...) =
        detail::cuda::shared_library{"libOpenCL.so.1"}[Symbol.name.data()];
    return function(arguments...);
  }
};

#define FUSEFIT_LATE(name) fusefit::python::late<fusefit::python::symbol{#name}, decltype(name)>::call

/// Every use of OpenCL starts here. Without a loader there are no platforms.
inline cl_int platform_ids(cl_uint most, cl_platform_id* platforms, cl_uint* count) try {
  return FUSEFIT_LATE(clGetPlatformIDs)(most, platforms, count);
} catch (const backend_error&) {
  return CL_PLATFORM_NOT_FOUND_KHR;
}

} // namespace fusefit::python

#define clGetPlatformIDs fusefit::python::platform_ids
#define clBuildProgram FUSEFIT_LATE(clBuildProgram)
#define clCreateBuffer FUSEFIT_LATE(clCreateBuffer)
#define clCreateCommandQueue FUSEFIT_LATE(clCreateCommandQueue)
#define clCreateContext FUSEFIT_LATE(clCreateContext)
#define clCreateKernel FUSEFIT_LATE(clCreateKernel)
#define clCreateProgramWithSource FUSEFIT_LATE(clCreateProgramWithSource)
#define clEnqueueCopyBuffer FUSEFIT_LATE(clEnqueueCopyBuffer)
#define clEnqueueMapBuffer FUSEFIT_LATE(clEnqueueMapBuffer)
#define clEnqueueNDRangeKernel FUSEFIT_LATE(clEnqueueNDRangeKernel)
#define clEnqueueReadBuffer FUSEFIT_LATE(clEnqueueReadBuffer)
#define clEnqueueUnmapMemObject FUSEFIT_LATE(clEnqueueUnmapMemObject)
#define clEnqueueWriteBuffer FUSEFIT_LATE(clEnqueueWriteBuffer)
#define clFinish FUSEFIT_LATE(clFinish)
#define clFlush FUSEFIT_LATE(clFlush)
#define clGetDeviceIDs FUSEFIT_LATE(clGetDeviceIDs)
#define clGetDeviceInfo FUSEFIT_LATE(clGetDeviceInfo)
#define clGetKernelWorkGroupInfo FUSEFIT_LATE(clGetKernelWorkGroupInfo)
#define clGetPlatformInfo FUSEFIT_LATE(clGetPlatformInfo)
#define clGetProgramBuildInfo FUSEFIT_LATE(clGetProgramBuildInfo)
#define clGetProgramInfo FUSEFIT_LATE(clGetProgramInfo)
#define clReleaseCommandQueue FUSEFIT_LATE(clReleaseCommandQueue)
#define clReleaseContext FUSEFIT_LATE(clReleaseContext)
#define clReleaseDevice FUSEFIT_LATE(clReleaseDevice)
#define clReleaseEvent FUSEFIT_LATE(clReleaseEvent)
#define clReleaseKernel FUSEFIT_LATE(clReleaseKernel)
#define clReleaseMemObject FUSEFIT_LATE(clReleaseMemObject)
#define clReleaseProgram FUSEFIT_LATE(clReleaseProgram)
#define clRetainCommandQueue FUSEFIT_LATE(clRetainCommandQueue)
#define clRetainContext FUSEFIT_LATE(clRetainContext)
#define clRetainDevice FUSEFIT_LATE(clRetainDevice)
#define clRetainKernel FUSEFIT_LATE(clRetainKernel)
#define clRetainMemObject FUSEFIT_LATE(clRetainMemObject)
#define clRetainProgram FUSEFIT_LATE(clRetainProgram)
#define clSetKernelArg FUSEFIT_LATE(clSetKernelArg)
