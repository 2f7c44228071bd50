package stack

import (
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// patience bounds every wait. It is long because a busy machine is no fault.
const patience = 3 * time.Minute

// server is a process that runs until its test ends.
type server struct {
	name   string
	pid    int
	log    string // a file
	exited chan struct{}
	// hasWorkers is for one whose children outlive its requests.
	hasWorkers bool
	// ending is set once it has exited.
	ending *os.ProcessState
}

// startServer starts a program whose last log lines are shown if the test fails.
func startServer(t TB, name, program string, args, env []string) *server {
	t.Helper()
	dir := TempDir(t)
	log, err := os.Create(filepath.Join(TempDir(t), "log"))
	check(t, err)
	defer log.Close()
	cmd := command(t, program, args, append([]string{"TMPDIR=" + dir}, env...))
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
	cmd.SysProcAttr.Setpgid = true
	check(t, cmd.Start())

	s := &server{name: name, pid: cmd.Process.Pid, log: log.Name(), exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		s.ending = cmd.ProcessState
		close(s.exited)
	}()
	t.Cleanup(func() {
		s.stop()
		if t.Failed() {
			lines := strings.Split(Read(t, log.Name()), "\n")
			t.Logf("the end of %s's log:\n%.6000s", name, strings.Join(lines[max(0, len(lines)-12):], "\n"))
		}
	})
	return s
}

func (s *server) stop() {
	select {
	case <-s.exited:
	default:
		_ = syscall.Kill(-s.pid, syscall.SIGKILL)
		<-s.exited
	}
}

// await waits until ready returns nil, and fails at once if the server dies.
func (s *server) await(t TB, ready func() error) {
	t.Helper()
	Eventually(t, s.name+" to start", func() error {
		select {
		case <-s.exited:
			t.Fatalf("%s exited while starting", s.name)
		default:
		}
		return ready()
	})
}

// Eventually calls try until it returns nil, and fails the test if it never does.
func Eventually(t TB, what string, try func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		err := try()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("waited %v for %s: %v", patience, what, err)
		}
		time.Sleep(pause)
	}
}

func listening(network, address string) func() error {
	return func() error {
		conn, err := net.Dial(network, address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
}

// givenPorts keeps parallel tests from getting a port that its server has yet to bind.
var givenPorts sync.Map

func freePort(t TB) string {
	t.Helper()
	for {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		check(t, err)
		port := listener.Addr().(*net.TCPAddr).Port
		check(t, listener.Close())
		if _, given := givenPorts.LoadOrStore(port, true); !given {
			return strconv.Itoa(port)
		}
	}
}

func loopback(port string) string {
	return "127.0.0.1:" + port
}
