import java.util.*;

public class Solution {
    public record Payment(Long requesterId, Long payeeId, Long cents) {}

    public record Approval(Long employeeId, Long cents) {}

    public static boolean mayRelease(Payment payment, List<Approval> approvals, Set<Integer> suspended) {
        var approvers = new HashSet<Long>();
        for (Approval approval : approvals) {
            Long id = approval.employeeId();
            if (id.equals(payment.requesterId()) || id.equals(payment.payeeId())) continue;
            if (suspended.contains(id)) continue;
            if (approval.cents().equals(payment.cents())) approvers.add(id);
        }
        return approvers.size() >= (payment.cents() > 1_000_000 ? 3 : 2);
    }
}
