// Package nccl sums device buffers over workers with NVIDIA's NCCL, which it loads at run time.
package nccl

import (
	"fmt"
	"structs"

	"github.com/coppice-ml/coppice/booster/collective"
	"github.com/coppice-ml/coppice/gpu/internal/cuda"
)

// DefaultPath leaves the search to the system's loader.
const DefaultPath = "libnccl.so.2"

// UniqueID is an ncclUniqueId, by which the workers find each other.
type UniqueID struct {
	_     structs.HostLayout
	Bytes [128]byte
}

// Library holds the functions of NCCL that are used. Each returns an ncclResult_t.
type Library struct {
	GetVersion     func(version *int32) int32
	GetUniqueID    func(id *UniqueID) int32
	CommInitRank   func(comm *uintptr, ranks int32, id UniqueID, rank int32) int32
	CommAbort      func(comm uintptr) int32
	GetAsyncError  func(comm uintptr, result *int32) int32
	GroupStart     func() int32
	GroupEnd       func() int32
	AllReduce      func(from, to cuda.Ptr, count uintptr, dataType, op int32, comm uintptr, stream cuda.StreamHandle) int32
	GetErrorString func(result int32) string
}

const typeInt64 = 4

// operations holds the ncclRedOp_t of those that NCCL has. It has no bitwise ones.
var operations = map[collective.Op]int32{collective.Sum: 0, collective.Max: 2, collective.Min: 3}

func (l *Library) check(function string, result int32) error {
	if result == 0 {
		return nil
	}
	return fmt.Errorf("%s: %s", function, l.GetErrorString(result))
}

// Version returns one such as "2.27.3".
func (l *Library) Version() string {
	var code int32
	l.GetVersion(&code)
	if code < 10000 {
		return fmt.Sprintf("%d.%d.%d", code/1000, code/100%10, code%100)
	}
	return fmt.Sprintf("%d.%d.%d", code/10000, code/100%100, code%100)
}
