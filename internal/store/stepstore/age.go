package stepstore

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// ParseAge reads a length of time such as 90m, 12h or 7d.
func ParseAge(text string) (time.Duration, error) {
	const day, mostDays = 24 * time.Hour, 100_000
	plain := strings.ToLower(strings.TrimSpace(text))
	if number, isDays := strings.CutSuffix(plain, "d"); isDays {
		if days, err := strconv.ParseFloat(number, 64); err == nil && days >= 0 && days < mostDays {
			return time.Duration(days * float64(day)), nil
		}
	} else if age, err := time.ParseDuration(plain); err == nil && age >= 0 {
		return age, nil
	}
	return 0, fmt.Errorf("%q is not a length of time; write it as 90m, 12h or 7d", text)
}
