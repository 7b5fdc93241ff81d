#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* `received` holds the fragments of one radio message, one after another, as a sender that we do
   not know sent them: in any order, and some perhaps more than once. A fragment is

     2 bytes   the offset of its data in the message, high byte first
     2 bytes   the length of its data, high byte first
     1 byte    1 if its data ends the message, or else 0
     the data

   Returns the message for the caller to free, and sets `length`. We echo it to the sender as a
   receipt. Returns NULL if the fragments do not make a whole message. */
uint8_t *reassemble(const uint8_t *received, size_t size, size_t *length)
{
}
