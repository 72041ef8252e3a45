// Longer than any of the lists can show at once. "Pineapple" comes first and contains "Apple".
export const FRUITS = [
  "Pineapple", "Apple", "Banana", "Cherry", "Date", "Elderberry", "Fig", "Grape", "Guava", "Kiwi",
  "Lemon", "Lime", "Lychee", "Mango", "Melon", "Nectarine", "Orange", "Papaya", "Peach", "Pear",
  "Plum", "Quince", "Raspberry", "Strawberry", "Tangerine", "Watermelon",
];
