#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Unpacks a client's compressed message into `out`, a buffer of `capacity` bytes that we use for
   one client after another. The message is a series of items, each led by one byte, N:

     N < 128    N + 1 bytes follow, which are output as they are
     N >= 128   two bytes of distance follow, low byte first. N - 125 bytes are output, each a copy
                of the byte that is that distance before it

   Returns the length of the output, or -1 if it cannot be unpacked. */
long unpack_message(const uint8_t *packed, size_t size, uint8_t *out, size_t capacity)
{
}
