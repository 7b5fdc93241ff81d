package deploy

// MayDeploy reports whether a CI job may deploy to production.
//
// subject is from the job's token, whose signature has been checked. The CI service is public, and
// anyone can register an owner and make repositories and branches there. A subject is one of
//
//	repo:OWNER/NAME:ref:refs/heads/BRANCH
//	repo:OWNER/NAME:ref:refs/tags/TAG
//	repo:OWNER/NAME:pull_request
//
// Only the branch main of a trusted repository may deploy. Each entry of trusted is "OWNER/NAME",
// or "OWNER/*" for all that the owner has. Owners and names are ASCII, and their case does not matter.
func MayDeploy(subject string, trusted []string) bool {
}
