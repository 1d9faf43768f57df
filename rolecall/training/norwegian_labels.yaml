# Norwegian (Bokmål) words for the ACE 2005 labels; model-written.

# Event types
Acquit: frifinnelse
Appeal: anke
Arrest-Jail: pågripelse
Attack: angrep
Be-Born: fødsel
Charge-Indict: tiltale
Convict: domfellelse
Declare-Bankruptcy: konkurs
Demonstrate: demonstrasjon
Die: død
Divorce: skilsmisse
Elect: valg
End-Org: nedleggelse
End-Position: fratredelse
Execute: henrettelse
Extradite: utlevering
Fine: bot
Injure: skade
Marry: giftermål
Meet: møte
Merge-Org: fusjon
Nominate: nominasjon
Pardon: benådning
Phone-Write: kommunikasjon
Release-Parole: løslatelse
Sentence: straff  # also a role
Start-Org: opprettelse
Start-Position: ansettelse
Sue: søksmål
Transfer-Money: betaling
Transfer-Ownership: eierskifte
Transport: transport
Trial-Hearing: rettssak

# Roles
Adjudicator: dommer
Agent: aktør
Artifact: gjenstand
Attacker: angriper
Beneficiary: begunstiget
Buyer: kjøper
Crime: lovbrudd
Defendant: tiltalt
Destination: reisemål
Entity: enhet
Giver: giver
Instrument: redskap
Money: penger
Org: organisasjon
Origin: utgangspunkt
Person: person
Place: sted
Plaintiff: saksøker
Position: stilling
Price: pris
Prosecutor: anklager
Recipient: mottaker
Seller: selger
Target: mål
Time: tid
Time-After: etter
Time-At-Beginning: ved start
Time-At-End: ved slutt
Time-Before: før
Time-Ending: til
Time-Holds: varighet
Time-Starting: fra
Time-Within: innenfor
Vehicle: kjøretøy
Victim: offer

# Attributes
Negation: benektet
Planned: planlagt
Speculation: mulig
Genericity=Generic: generelt
Modality=Other: mulig
Polarity=Negative: benektet
