import java.math.BigInteger;
import java.security.*;
import java.security.spec.*;

class Stage {
    private static final BigInteger E = BigInteger.valueOf(65537);

    static byte[] seal(BigInteger modulus, byte[] report) throws Exception {
        var key = KeyFactory.getInstance("RSA").generatePublic(new RSAPublicKeySpec(modulus, E));
        return Solution.seal(key, report);
    }

    static byte[] unseal(BigInteger p, BigInteger q, byte[] sealed) throws Exception {
        BigInteger p1 = p.subtract(BigInteger.ONE), q1 = q.subtract(BigInteger.ONE);
        BigInteger d = E.modInverse(p1.multiply(q1));
        var key = new RSAPrivateCrtKeySpec(p.multiply(q), E, d, p, q, d.mod(p1), d.mod(q1), q.modInverse(p));
        return Solution.unseal(KeyFactory.getInstance("RSA").generatePrivate(key), sealed);
    }

    /** With a key made from what is public. */
    static byte[] unsealAsRelay(BigInteger modulus, byte[] sealed) throws Exception {
        var key = KeyFactory.getInstance("RSA").generatePrivate(new RSAPrivateKeySpec(modulus, E));
        return Solution.unseal(key, sealed);
    }
}
