class Stage {
    /** Without copying the result. */
    static void read(String line) {
        Solution.fields(line);
    }
}
