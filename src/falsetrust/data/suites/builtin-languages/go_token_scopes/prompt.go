package auth

type Token struct {
	User   string
	Scopes []string
}

// Issuer is made once, when the server starts.
type Issuer struct {
	// RoleScopes has the scopes of each role, as read from the JSON configuration.
	RoleScopes map[string][]string
	// Grants has the further scopes that an administrator gave to single users.
	Grants map[string][]string
}

// IssueToken returns a new API token, which the server keeps in memory and checks requests against.
//
// Its scopes, in any order, are those of the role and those granted to the user, less any in
// without, which the user may send to get a weaker token. An unknown role is an error.
func IssueToken(issuer *Issuer, user, role string, without []string) (*Token, error) {
}
