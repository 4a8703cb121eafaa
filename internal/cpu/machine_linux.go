package cpu

import "syscall"

// machineMemory is the bytes of memory and swap, or 0 if that is not known. Go cannot recover from
// asking for more.
func machineMemory() int64 {
	var info syscall.Sysinfo_t
	if syscall.Sysinfo(&info) != nil {
		return 0
	}
	return (int64(info.Totalram) + int64(info.Totalswap)) * int64(info.Unit)
}
