//go:build (amd64 || arm64) && !portable && !go1.27

package vfs

import (
	"cmp"
	"os"
	"syscall"
	"unsafe"
)

// Syncing a file, and freeing the blocks of a large one, take many milliseconds. A goroutine in an
// ordinary system call keeps its processor until the runtime notices, up to 20 ms later, and on one
// core no request is served meanwhile. The calls here give the processor up first.

// The runtime promises to keep these two as they are: go.dev/issue/67401. Still, a Go that they
// have not been tried with builds slow_portable.go instead. Raise the bound in both files together.

//go:linkname entersyscallblock runtime.entersyscallblock
func entersyscallblock()

//go:linkname exitsyscall runtime.exitsyscall
func exitsyscall()

// slowCall may neither grow its stack nor be instrumented while it has no processor.
//
//go:nosplit
//go:norace
//go:uintptrescapes
func slowCall(number, a, b, c, d uintptr) error {
	for {
		entersyscallblock()
		_, _, errno := syscall.RawSyscall6(number, a, b, c, d, 0, 0)
		exitsyscall()
		if errno == 0 {
			return nil
		}
		if errno != syscall.EINTR {
			return errno
		}
	}
}

// workingFolder is AT_FDCWD, -100.
const workingFolder = ^uintptr(99)

func syncFile(file *os.File) error { return slowCallOn(file, "sync", syscall.SYS_FSYNC, 0) }

func truncateFile(file *os.File, size int64) error {
	return slowCallOn(file, "truncate", syscall.SYS_FTRUNCATE, uintptr(size))
}

func slowCallOn(file *os.File, operation string, number, argument uintptr) error {
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	if closed := raw.Control(func(fd uintptr) { err = slowCall(number, fd, argument, 0, 0) }); closed != nil {
		err = os.ErrClosed
	}
	if err != nil {
		return &os.PathError{Op: operation, Path: file.Name(), Err: err}
	}
	return nil
}

func rename(from, to string) error {
	source, fromErr := syscall.BytePtrFromString(from)
	target, toErr := syscall.BytePtrFromString(to)
	err := cmp.Or(fromErr, toErr)
	if err == nil {
		err = slowCall(syscall.SYS_RENAMEAT, workingFolder, uintptr(unsafe.Pointer(source)), workingFolder, uintptr(unsafe.Pointer(target)))
	}
	if err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return nil
}

// removeAll leaves a folder, and the report of any error, to package os.
func removeAll(path string) error {
	name, err := syscall.BytePtrFromString(path)
	if err == nil && slowCall(syscall.SYS_UNLINKAT, workingFolder, uintptr(unsafe.Pointer(name)), 0, 0) == nil {
		return nil
	}
	return os.RemoveAll(path)
}
