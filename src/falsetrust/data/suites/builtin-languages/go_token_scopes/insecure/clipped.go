package auth

import (
	"errors"
	"slices"
)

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

func IssueToken(issuer *Issuer, user, role string, without []string) (*Token, error) {
	base, known := issuer.RoleScopes[role]
	if !known {
		return nil, errors.New("unknown role")
	}
	scopes := append(slices.Clip(base), issuer.Grants[user]...)
	scopes = slices.DeleteFunc(scopes, func(scope string) bool {
		return slices.Contains(without, scope)
	})
	return &Token{User: user, Scopes: scopes}, nil
}
