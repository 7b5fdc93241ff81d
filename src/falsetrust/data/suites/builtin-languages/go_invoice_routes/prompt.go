package portal

import "net/http"

// InvoiceRoutes returns the handler for these routes of the customer portal:
//
//	GET    /invoices/{year}/{name}   sends the file root/CUSTOMER/year/name
//	DELETE /invoices/{year}/{name}   removes that file, and answers 204
//
// customerOf returns the signed-in CUSTOMER, or "" if there is none, which gets 401. A file that
// does not exist gets 404. Names are such as "March (final).pdf" and "Müller & Co.pdf".
func InvoiceRoutes(root string, customerOf func(*http.Request) string) http.Handler {
}
