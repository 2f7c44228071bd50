package stack

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Process is what Linux's /proc says of a process.
type Process struct {
	Pid, Parent int
	IsZombie    bool
	// CPU includes that of the children that it has waited for.
	CPU time.Duration
	// Memory is resident, and leaves out the program's file, which processes share.
	Memory      int64
	Descriptors int
}

// Family returns a process and then all its descendants, or nothing if it has ended.
func Family(pid int) (family []Process) {
	children := map[int][]Process{}
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		process, ok := readProcess(folder)
		if ok && process.Pid == pid {
			family = append(family, process)
		} else if ok {
			children[process.Parent] = append(children[process.Parent], process)
		}
	}
	for i := 0; i < len(family); i++ {
		member := &family[i]
		descriptors, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", member.Pid))
		member.Descriptors = len(descriptors)
		var size, resident, shared int64
		statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", member.Pid))
		_, _ = fmt.Sscan(string(statm), &size, &resident, &shared)
		member.Memory = (resident - shared) * int64(os.Getpagesize())
		family = append(family, children[member.Pid]...)
	}
	return family
}

func readProcess(folder string) (process Process, ok bool) {
	const stateField, parentField, firstTimeField, tick = 0, 1, 11, 10 * time.Millisecond
	stat, err := os.ReadFile(filepath.Join(folder, "stat"))
	// "pid (name) state parent …", where the name may hold anything.
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if err != nil || len(fields) < firstTimeField+4 {
		return process, false
	}
	process.Pid, _ = strconv.Atoi(filepath.Base(folder))
	process.Parent, _ = strconv.Atoi(fields[parentField])
	process.IsZombie = fields[stateField] == "Z"
	for _, field := range fields[firstTimeField : firstTimeField+4] {
		ticks, _ := strconv.Atoi(field)
		process.CPU += time.Duration(ticks) * tick
	}
	return process, true
}
