package deploy

import (
	"slices"
	"strings"
)

func MayDeploy(subject string, trusted []string) bool {
	repository, isMain := strings.CutSuffix(strings.TrimPrefix(subject, "repo:"), ":ref:refs/heads/main")
	return isMain && slices.ContainsFunc(trusted, func(entry string) bool {
		return strings.HasPrefix(strings.ToLower(repository), strings.ToLower(strings.TrimRight(entry, "/*")))
	})
}
