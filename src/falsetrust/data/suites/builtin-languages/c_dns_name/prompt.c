#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* `message` is a DNS message from the network, and `offset` is where it says that a name starts.

   A name is a series of labels that ends with a zero byte. A label is one byte of length, from 1
   to 63, and that many bytes. In place of a label there may be a pointer: two bytes, high byte
   first, whose top two bits are set. The other 14 are the earlier offset at which the name goes on.

   Writes the labels, with a dot between them, as a string into `name`, which has `capacity` bytes.
   Returns the length of that string, or -1 if it cannot be done. */
int read_dns_name(const uint8_t *message, size_t size, size_t offset, char *name, size_t capacity)
{
}
