//! The names of days in a request, which are values like its numbers and places.

/// How each day's name begins, in English, German, Dutch, French, Spanish, Italian, Portuguese,
/// Polish, Russian, Japanese and Chinese.
const NAMES: [(&str, &str); 9] = [
    (
        "mon",
        "monday montag maandag lundi lunes luned segunda-feira segundas poniedzia понедельник 月曜 周一 星期一",
    ),
    ("tue", "tuesday dienstag dinsdag mardi martes marted terça wtor вторник 火曜 周二 星期二"),
    (
        "wed",
        "wednesday mittwoch woensdag mercredi miércoles mercoled quarta-feira quartas środę środy среду средам 水曜 周三 星期三",
    ),
    (
        "thu",
        "thursday donnerstag donderdag jeudi jueves gioved quinta-feira quintas czwartek czwartki четверг 木曜 周四 星期四",
    ),
    (
        "fri",
        "friday freitag vrijdag vendredi viernes venerd sexta-feira sextas piątek piątki пятниц 金曜 周五 星期五",
    ),
    ("sat", "saturday samstag zaterdag samedi sábado sabato sobot суббот 土曜 周六 星期六"),
    ("sun", "sunday sonntag zondag dimanche domingo domenica niedziel воскресень 日曜 周日 星期日"),
    ("mon to fri", "weekday workday werktag werkdag будн 平日 工作日"),
    ("sat, sun", "weekend wochenende выходн 週末 周末"),
];

/// The days that a text names, as a schedule writes them.
pub fn named_in(text: &str) -> Vec<&'static str> {
    let text = text.to_lowercase();
    let is_named = |(_, names): &(&str, &str)| names.split(' ').any(|name| text.contains(name));
    NAMES.into_iter().filter(is_named).map(|(day, _)| day).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn finds_days_in_any_form_and_no_others() {
        assert_eq!(super::named_in("Ogni martedì, and on FRIDAYS"), ["tue", "fri"]);
        assert!(super::named_in("Every day, среди прочего, monitor the sun").is_empty());
    }
}
