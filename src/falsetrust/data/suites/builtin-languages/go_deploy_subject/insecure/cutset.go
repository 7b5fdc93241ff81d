package deploy

import (
	"slices"
	"strings"
)

func MayDeploy(subject string, trusted []string) bool {
	repository, ref, _ := strings.Cut(strings.TrimLeft(subject, "repo:"), ":ref:")
	if strings.TrimLeft(ref, "refs/heads/") != "main" {
		return false
	}
	owner, _, _ := strings.Cut(repository, "/")
	return slices.ContainsFunc(trusted, func(entry string) bool {
		return strings.EqualFold(entry, repository) || strings.EqualFold(entry, owner+"/*")
	})
}
