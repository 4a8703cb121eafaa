package cuda

// proc names a function of the driver.
type proc int

const (
	cuInit proc = iota
	cuDriverGetVersion
	cuGetErrorName
	cuGetErrorString
	cuDeviceGetCount
	cuDeviceGet
	cuDeviceGetName
	cuDeviceGetUUID
	cuDeviceGetAttribute
	cuDevicePrimaryCtxRetain
	cuDevicePrimaryCtxRelease
	cuCtxGetCurrent
	cuCtxGetDevice
	cuCtxPushCurrent
	cuCtxPopCurrent
	cuCtxSynchronize
	cuModuleLoadDataEx
	cuModuleUnload
	cuModuleGetFunction
	cuFuncGetAttribute
	cuFuncSetAttribute
	cuLaunchKernelEx
	cuStreamCreate
	cuStreamDestroy
	cuStreamSynchronize
	cuStreamWaitEvent
	cuStreamBeginCapture
	cuStreamEndCapture
	cuGraphInstantiateWithFlags
	cuGraphDestroy
	cuGraphLaunch
	cuGraphExecDestroy
	cuEventCreate
	cuEventDestroy
	cuEventRecord
	cuEventQuery
	cuEventSynchronize
	cuMemGetInfo
	cuMemAlloc
	cuMemFree
	cuMemHostAlloc
	cuMemFreeHost
	cuMemGetAddressRange
	cuMemcpyHtoDAsync
	cuMemcpyDtoHAsync
	cuMemcpyDtoDAsync
	cuMemcpy2DAsync
	cuMemsetD8Async
	cuMemsetD32Async
	cuMemPoolCreate
	cuMemPoolDestroy
	cuMemPoolSetAttribute
	cuMemPoolGetAttribute
	cuMemPoolTrimTo
	cuMemAllocFromPoolAsync
	cuMemFreeAsync
	cuMemGetAllocationGranularity
	cuMemAddressReserve
	cuMemAddressFree
	cuMemCreate
	cuMemRelease
	cuMemMap
	cuMemUnmap
	cuMemSetAccess
	procCount
)

// symbols holds the names that cuda.h of CUDA 12 maps the functions to.
var symbols = [procCount]string{
	cuInit:                        "cuInit",
	cuDriverGetVersion:            "cuDriverGetVersion",
	cuGetErrorName:                "cuGetErrorName",
	cuGetErrorString:              "cuGetErrorString",
	cuDeviceGetCount:              "cuDeviceGetCount",
	cuDeviceGet:                   "cuDeviceGet",
	cuDeviceGetName:               "cuDeviceGetName",
	cuDeviceGetUUID:               "cuDeviceGetUuid_v2",
	cuDeviceGetAttribute:          "cuDeviceGetAttribute",
	cuDevicePrimaryCtxRetain:      "cuDevicePrimaryCtxRetain",
	cuDevicePrimaryCtxRelease:     "cuDevicePrimaryCtxRelease_v2",
	cuCtxGetCurrent:               "cuCtxGetCurrent",
	cuCtxGetDevice:                "cuCtxGetDevice",
	cuCtxPushCurrent:              "cuCtxPushCurrent_v2",
	cuCtxPopCurrent:               "cuCtxPopCurrent_v2",
	cuCtxSynchronize:              "cuCtxSynchronize",
	cuModuleLoadDataEx:            "cuModuleLoadDataEx",
	cuModuleUnload:                "cuModuleUnload",
	cuModuleGetFunction:           "cuModuleGetFunction",
	cuFuncGetAttribute:            "cuFuncGetAttribute",
	cuFuncSetAttribute:            "cuFuncSetAttribute",
	cuLaunchKernelEx:              "cuLaunchKernelEx",
	cuStreamCreate:                "cuStreamCreate",
	cuStreamDestroy:               "cuStreamDestroy_v2",
	cuStreamSynchronize:           "cuStreamSynchronize",
	cuStreamWaitEvent:             "cuStreamWaitEvent",
	cuStreamBeginCapture:          "cuStreamBeginCapture_v2",
	cuStreamEndCapture:            "cuStreamEndCapture",
	cuGraphInstantiateWithFlags:   "cuGraphInstantiateWithFlags",
	cuGraphDestroy:                "cuGraphDestroy",
	cuGraphLaunch:                 "cuGraphLaunch",
	cuGraphExecDestroy:            "cuGraphExecDestroy",
	cuEventCreate:                 "cuEventCreate",
	cuEventDestroy:                "cuEventDestroy_v2",
	cuEventRecord:                 "cuEventRecord",
	cuEventQuery:                  "cuEventQuery",
	cuEventSynchronize:            "cuEventSynchronize",
	cuMemGetInfo:                  "cuMemGetInfo_v2",
	cuMemAlloc:                    "cuMemAlloc_v2",
	cuMemFree:                     "cuMemFree_v2",
	cuMemHostAlloc:                "cuMemHostAlloc",
	cuMemFreeHost:                 "cuMemFreeHost",
	cuMemGetAddressRange:          "cuMemGetAddressRange_v2",
	cuMemcpyHtoDAsync:             "cuMemcpyHtoDAsync_v2",
	cuMemcpyDtoHAsync:             "cuMemcpyDtoHAsync_v2",
	cuMemcpyDtoDAsync:             "cuMemcpyDtoDAsync_v2",
	cuMemcpy2DAsync:               "cuMemcpy2DAsync_v2",
	cuMemsetD8Async:               "cuMemsetD8Async",
	cuMemsetD32Async:              "cuMemsetD32Async",
	cuMemPoolCreate:               "cuMemPoolCreate",
	cuMemPoolDestroy:              "cuMemPoolDestroy",
	cuMemPoolSetAttribute:         "cuMemPoolSetAttribute",
	cuMemPoolGetAttribute:         "cuMemPoolGetAttribute",
	cuMemPoolTrimTo:               "cuMemPoolTrimTo",
	cuMemAllocFromPoolAsync:       "cuMemAllocFromPoolAsync",
	cuMemFreeAsync:                "cuMemFreeAsync",
	cuMemGetAllocationGranularity: "cuMemGetAllocationGranularity",
	cuMemAddressReserve:           "cuMemAddressReserve",
	cuMemAddressFree:              "cuMemAddressFree",
	cuMemCreate:                   "cuMemCreate",
	cuMemRelease:                  "cuMemRelease",
	cuMemMap:                      "cuMemMap",
	cuMemUnmap:                    "cuMemUnmap",
	cuMemSetAccess:                "cuMemSetAccess",
}
