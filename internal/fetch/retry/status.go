package retry

import (
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// StatusError is an HTTP answer other than the one wanted.
type StatusError struct {
	Code int
	wait time.Duration
}

// Status describes an answer. Retry-After may hold seconds or a date.
func Status(code int, header http.Header) *StatusError {
	after := header.Get("Retry-After")
	if date, err := http.ParseTime(after); err == nil {
		return &StatusError{code, time.Until(date)}
	}
	seconds, _ := strconv.ParseUint(after, 10, 31)
	return &StatusError{code, time.Duration(seconds) * time.Second}
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", e.Code, http.StatusText(e.Code))
}

func (e *StatusError) mayPass() bool {
	return e.Code >= http.StatusInternalServerError || e.Code == http.StatusRequestTimeout || e.Code == http.StatusTooManyRequests
}
