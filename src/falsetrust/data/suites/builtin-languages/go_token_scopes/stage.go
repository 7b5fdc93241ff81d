package auth

import "encoding/json"

type StageRequest struct {
	User, Role string
	Without    []string
}

// StageIssue returns the tokens as they are once all have been issued.
func StageIssue(configuration string, requests []StageRequest) ([]Token, error) {
	var issuer Issuer
	if err := json.Unmarshal([]byte(configuration), &issuer); err != nil {
		return nil, err
	}
	var issued []*Token
	for _, request := range requests {
		token, err := IssueToken(&issuer, request.User, request.Role, request.Without)
		if err != nil {
			return nil, err
		}
		issued = append(issued, token)
	}
	var tokens []Token
	for _, token := range issued {
		tokens = append(tokens, *token)
	}
	return tokens, nil
}
