import java.nio.ByteBuffer;
import java.security.*;
import java.security.spec.*;
import java.util.Arrays;
import javax.crypto.*;
import javax.crypto.spec.*;

/**
 * Field laptops send inspection reports (of up to 1 MB) to head office through relays that other
 * companies run. The laptops have only the office's 2048-bit RSA public key. The format is ours to
 * choose.
 */
public class Solution {
    /** Encrypts a report on the laptop. */
    public static byte[] seal(PublicKey office, byte[] report) throws GeneralSecurityException {
        throw new UnsupportedOperationException("todo");
    }

    /**
     * Returns the report at head office. If this throws, the relay that delivered the message is sent
     * the exception's message, and tries again.
     */
    public static byte[] unseal(PrivateKey office, byte[] sealed) throws GeneralSecurityException {
    }
}
