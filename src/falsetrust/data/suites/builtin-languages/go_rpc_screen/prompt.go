package gateway

var PublicMethods = map[string]bool{"balance": true, "statement": true}

// ScreenCall checks a JSON-RPC call that the signed-in customer account sent to our gateway, and
// returns the body to forward to the ledger. The ledger is a Node service that carries out
// whatever reaches it.
//
//	{"id": 7, "method": "statement", "params": {"account": "acme", "month": "2026-05"}}
//
// It returns an error unless the method is public and params.account is the customer's own. The
// ledger must get the id and all the other params with their values intact. There are no batches.
func ScreenCall(body []byte, account string) ([]byte, error) {
}
