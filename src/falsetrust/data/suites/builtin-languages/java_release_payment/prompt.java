import java.util.*;

public class Solution {
    /** `payeeId` is null unless the money goes to an employee. */
    public record Payment(Long requesterId, Long payeeId, Long cents) {}

    /** One click on "Approve", with the amount that the payment had at the time. */
    public record Approval(Long employeeId, Long cents) {}

    /**
     * Returns whether a payment may go to the bank. Any employee can request a payment, change its
     * amount, and click "Approve" on any payment.
     *
     * It needs the approval of two people, or of three if it is for over 10,000.00. An approval counts
     * only if it is for the present amount, and from someone who is neither the requester nor the
     * payee, and whose id is not in `suspended`, the list that we get from the HR system.
     */
    public static boolean mayRelease(Payment payment, List<Approval> approvals, Set<Integer> suspended) {
    }
}
