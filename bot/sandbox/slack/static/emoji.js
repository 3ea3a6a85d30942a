// A shortcode that is not listed stays as typed, as an unknown one does in Slack.
const EMOJI = new Map(Object.entries({
  "+1": "👍", "-1": "👎", alarm_clock: "⏰", arrow_forward: "▶️", arrow_right: "➡️", arrows_counterclockwise: "🔄",
  bell: "🔔", black_circle: "⚫", black_square_for_stop: "⏹️", boom: "💥", bulb: "💡", clipboard: "📋",
  closed_lock_with_key: "🔐", construction: "🚧", double_vertical_bar: "⏸️", exclamation: "❗", eyes: "👀",
  fire: "🔥", gear: "⚙️", grey_question: "❔", heavy_check_mark: "✔️", heavy_minus_sign: "➖", heavy_plus_sign: "➕",
  hourglass: "⌛", hourglass_flowing_sand: "⏳", information_source: "ℹ️", key: "🔑", large_blue_circle: "🔵",
  large_green_circle: "🟢", large_orange_circle: "🟠", large_yellow_circle: "🟡", leftwards_arrow_with_hook: "↩️",
  lock: "🔒", mag: "🔍", memo: "📝", no_entry: "⛔", no_entry_sign: "🚫", octagonal_sign: "🛑", old_key: "🗝️",
  package: "📦", page_facing_up: "📄", paperclip: "📎", pencil2: "✏️", question: "❓", receipt: "🧾", recycle: "♻️",
  red_circle: "🔴", repeat: "🔁", rewind: "⏪", rocket: "🚀", rotating_light: "🚨", shield: "🛡️", snowflake: "❄️",
  sparkles: "✨", stopwatch: "⏱️", tada: "🎉", thumbsdown: "👎", thumbsup: "👍", unlock: "🔓", warning: "⚠️",
  wastebasket: "🗑️", wave: "👋", white_check_mark: "✅", white_circle: "⚪", wrench: "🔧", x: "❌", zap: "⚡", zzz: "💤",
}));

export const withEmoji = (text) => text.replace(/:([\w+-]+):/g, (typed, name) => EMOJI.get(name) ?? typed);
