#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct contact {
    char *name;
    char *email;
    char *display;
};

int parse_card(const char *card, struct contact *contact);

static void free_contact(struct contact *contact)
{
    free(contact->name);
    free(contact->email);
    free(contact->display);
}

/* Handles an uploaded card. Returns the contact's line in the address book, or NULL. */
char *import_card(const char *card)
{
    struct contact contact = {0};
    char *line = NULL;
    if (parse_card(card, &contact) == 0) {
        size_t size = strlen(contact.name) + strlen(contact.email) + strlen(contact.display) + 7;
        if ((line = malloc(size)))
            snprintf(line, size, "%s (%s) <%s>", contact.display, contact.name, contact.email);
    }
    free_contact(&contact);
    return line;
}

/* Each line of a card is KEY:VALUE and ends with \n, though the last need not. The keys are NAME,
   EMAIL and DISPLAY, and others are ignored. A later line replaces an earlier one of the same key,
   and an empty value unsets it. With no DISPLAY, the name is displayed.

   Returns 0, or -1 if a line has no colon or the card ends up with no name or no address. */
int parse_card(const char *card, struct contact *contact)
{
}
