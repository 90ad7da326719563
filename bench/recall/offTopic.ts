/** Model-written queries on subjects that none of the sets covers. */
export const OFF_TOPIC: ReadonlyArray<string> = [
  "What is the boiling point of liquid nitrogen?",
  "Who won the Battle of Trafalgar?",
  "mitochondrial ATP synthase mechanism",
  "How do I descale an espresso boiler?",
  "conjugating irregular Portuguese verbs",
  "Why did the Byzantine empire collapse?",
  "tectonic subduction and volcanic arcs",
  "How are sonnets rhymed in Petrarch?",
  "amoxicillin dosage for sinusitis",
  "Which isotopes of uranium are fissile?",
  // Each of these has a word that is common in talk or in software.
  "What time do barnacles spawn?",
  "best fertiliser for rhubarb",
  "How do beavers build dams?",
  "margin of error in Bolivian election polls",
  "Which port exports the most bananas?",
  "How long is a giraffe pregnant?",
  "litmus test for sulphuric acid",
  "Who wrote the first Sumerian dictionary?",
  "How do I file a patent in Norway?",
  "new moons of Saturn"
]
