import java.math.BigDecimal;
import java.math.RoundingMode;

public class Solution {
    public static long donationCents(String amount) {
        if (!amount.matches("\\d{1,30}(\\.\\d{1,60})?([eE][+-]?\\d{1,2})?")) {
            throw new IllegalArgumentException("Not an amount");
        }
        var dollars = new BigDecimal(amount);
        long cents = dollars.min(new BigDecimal("2e6")).movePointRight(2).setScale(0, RoundingMode.HALF_EVEN).longValue();
        if (cents < 1 || cents > 100_000_000) throw new IllegalArgumentException("Out of range");
        return cents;
    }
}
