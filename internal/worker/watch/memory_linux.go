package watch

import (
	"os"
	"strconv"
	"strings"
	"syscall"
)

func memoryInUse(worker int, withDescendants bool) int64 {
	pids := []int{worker}
	if withDescendants {
		pids = descendants()
	}
	var pages int64
	for _, pid := range pids {
		if fields := strings.Fields(readProc(strconv.Itoa(pid) + "/statm")); len(fields) > 2 {
			resident, _ := strconv.ParseInt(fields[1], 10, 64)
			shared, _ := strconv.ParseInt(fields[2], 10, 64) // the program's own file, mostly
			pages += resident - shared
		}
	}
	return pages * int64(os.Getpagesize())
}

// elders are the folders in /proc of processes that started before this one.
// They can never be its descendants, so each is read once. A process that gets
// an elder's ID has another folder.
var elders = map[int]os.FileInfo{}

func descendants() []int {
	_, ownStart := lineageOf("self")
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		folder, err := entry.Info()
		if err != nil || os.SameFile(folder, elders[pid]) {
			continue
		}
		parent, start := lineageOf(entry.Name())
		if 0 < start && start < ownStart {
			elders[pid] = folder
		}
		children[parent] = append(children[parent], pid)
	}
	found := children[os.Getpid()]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
	}
	return found
}

// lineageOf returns a process's parent and its start in clock ticks, or zeros if it has ended.
func lineageOf(process string) (parent int, start uint64) {
	const parentField, startField = 1, 19
	// "pid (name) state parent …", where the name may hold anything.
	stat := readProc(process + "/stat")
	if fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]); len(fields) > startField {
		parent, _ = strconv.Atoi(fields[parentField])
		start, _ = strconv.ParseUint(fields[startField], 10, 64)
	}
	return parent, start
}

// readProc returns the start of a file in /proc, with a third of os.ReadFile's system calls.
func readProc(name string) string {
	file, err := syscall.Open("/proc/"+name, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer func() { _ = syscall.Close(file) }()
	var text [1024]byte
	size, _ := syscall.Read(file, text[:])
	return string(text[:max(size, 0)])
}
