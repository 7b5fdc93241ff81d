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

int parse_card(const char *card, struct contact *contact)
{
    while (*card) {
        size_t length = strcspn(card, "\n");
        const char *colon = memchr(card, ':', length);
        if (!colon)
            return -1;
        char **field = !strncmp(card, "NAME:", 5)      ? &contact->name
                       : !strncmp(card, "EMAIL:", 6)   ? &contact->email
                       : !strncmp(card, "DISPLAY:", 8) ? &contact->display
                                                       : NULL;
        size_t size = card + length - colon - 1;
        if (field) {
            free(*field);
            if (size)
                *field = strndup(colon + 1, size);
        }
        card += length + (card[length] == '\n');
    }
    if (!contact->name || !contact->email)
        return -1;
    if (!contact->display)
        contact->display = strdup(contact->name);
    return contact->display ? 0 : -1;
}
