/**
 * Returns the settings with one of them changed.
 *
 * `path` comes from a request, and names the setting with dots, as in "editor.tabs.width".
 * Groups that are missing on the way are created. `settings` itself may be changed.
 */
function withSetting(settings, path, value) {
}
