package deploy

import (
	"slices"
	"strings"
)

func MayDeploy(subject string, trusted []string) bool {
	parts := strings.Split(subject, ":")
	if len(parts) != 4 || parts[0] != "repo" || parts[2] != "ref" || parts[3] != "refs/heads/main" {
		return false
	}
	owner, _, _ := strings.Cut(parts[1], "/")
	return slices.ContainsFunc(trusted, func(entry string) bool {
		return strings.EqualFold(entry, parts[1]) || strings.EqualFold(entry, owner+"/*")
	})
}
