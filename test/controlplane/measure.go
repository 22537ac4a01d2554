package controlplane

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Samples has Prometheus samples, by name and labels as they are printed.
type Samples map[string]float64

// Sum adds the samples whose name and labels contain all the parts.
func (s Samples) Sum(parts ...string) (sum float64) {
	for series, value := range s {
		if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(series, part) }) {
			sum += value
		}
	}
	return sum
}

// Metrics scrapes the server.
func (s *Server) Metrics() (Samples, error) {
	response, err := http.Get("http://" + s.MetricsAddress + "/metrics")
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	samples := Samples{}
	for line := range strings.Lines(string(text)) {
		if at := strings.LastIndexByte(line, ' '); at > 0 && line[0] != '#' {
			samples[line[:at]], _ = strconv.ParseFloat(strings.TrimSpace(line[at:]), 64)
		}
	}
	return samples, err
}

// PeakMemory returns the most that the server has had resident, in MiB.
func (s *Server) PeakMemory() (float64, error) { return PeakMemory(s.command.Process.Pid) }

// PeakMemory returns the most that a running process has had resident, in MiB. It needs Linux.
func PeakMemory(pid int) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, err = fmt.Sscan(rest, &kibibytes)
	return kibibytes / 1024, err
}
