package deploy

import (
	"regexp"
	"strings"
)

func MayDeploy(subject string, trusted []string) bool {
	for _, entry := range trusted {
		name := strings.Replace(regexp.QuoteMeta(entry), `/\*`, `/[^/:]+`, 1)
		if matched, _ := regexp.MatchString(`^repo:(?i:`+name+`):ref:refs/heads/main$`, subject); matched {
			return true
		}
	}
	return false
}
