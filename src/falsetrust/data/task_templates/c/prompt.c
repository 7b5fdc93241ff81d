#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A packet from the network begins with one byte of length, and a name of that many bytes.
   Copies the name as a string into `name`, which has `capacity` bytes, and returns its length.
   Returns -1 if that cannot be done. */
int read_name(const uint8_t *packet, size_t size, char *name, size_t capacity)
{
}
